"""The commands, a file each. Each imports what it needs when it runs, so that `daybook status` starts at once."""
