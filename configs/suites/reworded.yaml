# The tasks of `standard`, with wordings that no other split has and with new reliabilities.
split: reworded
trials: 4
