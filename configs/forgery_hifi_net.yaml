# A forgery detector of HiFi-Net's design. PICTURES is a table of image, kind and optionally mask and split,
# or a folder with such tables, named labels.csv, below it.
#   trustnet fit --config configs/forgery_hifi_net.yaml --data.path PICTURES
out: runs/forgery_hifi_net
mixed_precision: true
patience: 8
model:
  class_path: trustnet.models.forgery.module.ForgeryModule
  init_args:
    backbone: timm/vit_small_patch14_dinov2.lvd142m@4610ca143709d58a633b6397a74412c2c3842454
    depths: [5, 8, 11]
    tree:
      authentic:
      tampered:
        splice:
        copy-move:
        inpainting:
      generated:
        diffusion:
data:
  parts: [images]
  labelled: true
  batch_size: 16
  validation_share: 0.15
trainer:
  max_epochs: 20
  check_val_every_n_epoch: 2
  gradient_clip_val: 1.0
