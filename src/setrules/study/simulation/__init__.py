"""The simulated study of Jrad et al. (2008): Parzen rules under constraints."""
