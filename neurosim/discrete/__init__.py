"""The model in whole numbers, so that runs repeat exactly: ticks, seeds, weights and timetables."""
