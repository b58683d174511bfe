create temp table _guessed on commit drop as select * from ({guessed}) as guessed except select * from _touched;
insert into _touched select * from _guessed
