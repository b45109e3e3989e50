"""The heads that a method file can name. Each is imported only when it is named."""

HEADS = {
    "fused": "trustnet.heads.fused.head:FusedHead",
    "spectral": "trustnet.heads.spectral:SpectralHead",
    "deeptrust": "trustnet.heads.deeptrust:DeepTrustHead",
    "svm": "trustnet.heads.svm:SvmHead",
    "propagation": "trustnet.heads.propagation:PropagationHead",
}
