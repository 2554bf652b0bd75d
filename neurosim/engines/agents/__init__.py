"""The SimPy engine: the model as it is taught, with a process for each neuron."""
