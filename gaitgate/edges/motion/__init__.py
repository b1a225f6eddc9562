"""Live motion: payloads in, ordered samples with a clock offset out."""
