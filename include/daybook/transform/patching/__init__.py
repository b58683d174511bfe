"""Works out, after a model's whole build, whether recomputing only its touched keys equals a rebuild, and how."""
