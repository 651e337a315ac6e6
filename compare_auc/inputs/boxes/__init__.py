"""Read boxes from COCO files, frames and YOLO folders, and match detections to the truth."""
