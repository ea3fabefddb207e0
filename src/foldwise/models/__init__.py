"""The built-in encoders and model families, as fitted and storable things."""
