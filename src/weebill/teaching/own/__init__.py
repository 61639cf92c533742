"""`weebill teach`: a model for one application. `job.py` has the whole of it in order."""
