"""The heads that a method file can name. Each is imported only when it is named."""

HEADS = {
    "fused": "trustnet.heads.fused.head:FusedHead",
    "network": "trustnet.heads.fused.network_head:NetworkHead",
    "spectral": "trustnet.heads.spectral.head:SpectralHead",
    "deeptrust": "trustnet.heads.deeptrust.head:DeepTrustHead",
    "svm": "trustnet.heads.svm.head:SvmHead",
    "propagation": "trustnet.heads.propagation.head:PropagationHead",
}
