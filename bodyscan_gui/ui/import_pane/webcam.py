"""Frames from a camera."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtMultimedia import QCamera, QCameraDevice, QMediaCaptureSession, QMediaDevices, QVideoSink

_LEAST_FRAMES_PER_S = 10


class VideoSource(QObject):
    """Delivers its frames to a sink, between `start` and `stop`."""

    failed = Signal(str)
    name = ""

    def start(self, sink: QVideoSink) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError


class Webcam(VideoSource):
    def __init__(self, device: QCameraDevice) -> None:
        super().__init__()
        self.name = device.description()
        self._camera = QCamera(device, self)
        smooth = [each for each in device.videoFormats() if each.maxFrameRate() >= _LEAST_FRAMES_PER_S]
        if smooth:
            self._camera.setCameraFormat(max(smooth, key=lambda each: each.resolution().height()))
        self._camera.errorOccurred.connect(lambda _, text: self.failed.emit(f"The camera stopped: {text}."))
        self._capture = QMediaCaptureSession(self)
        self._capture.setCamera(self._camera)

    def start(self, sink: QVideoSink) -> None:
        self._capture.setVideoSink(sink)
        self._camera.start()

    def stop(self) -> None:
        self._camera.stop()
        self._capture.setVideoSink(None)  # type: ignore[arg-type]


def find_webcams() -> list[VideoSource]:
    return [Webcam(device) for device in QMediaDevices.videoInputs()]
