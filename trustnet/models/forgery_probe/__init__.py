"""The default forgery detector: probes on the picture encoder that the consistency scorer runs anyway."""
