"""`sample`: averages over time and over runs (Gibbs sampling, or Glauber dynamics)."""
