# The forgery detector as shipped. PICTURES is a table of image, kind and optionally mask and split,
# or a folder with such tables, named labels.csv, below it.
#   trustnet fit --config configs/forgery.yaml --data.path PICTURES
out: runs/forgery
model:
  class_path: trustnet.models.forgery_probe.module.ForgeryProbeModule
  init_args:
    depths: [6, 12]
    tree:
      authentic:
        posted:  # photographs as a platform served them
      graphic:  # screenshots, drawings and posters
      tampered:
        splice:
        copy-move:
        inpainting:
      generated:
        diffusion:
data:
  parts: [images]
  labelled: true
  batch_size: 64
  validation_share: 0.1
trainer:
  max_epochs: 30
  check_val_every_n_epoch: 10
