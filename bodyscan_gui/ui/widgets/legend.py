"""What the colours mean."""

from collections.abc import Mapping

from PySide6.QtWidgets import QHBoxLayout, QLabel

from bodyscan_gui.ui.widgets.parts import configured, label, row


def legend(entries: Mapping[str, str]) -> QHBoxLayout:
    layout = row(gap=5)
    for text, colour in entries.items():
        swatch = configured(
            QLabel(), styleSheet=f"background: {colour}; border: 1px solid rgba(0, 0, 0, 60); border-radius: 3px"
        )
        swatch.setFixedSize(12, 12)
        layout.addWidget(swatch)
        layout.addWidget(label(text, "small"))
        layout.addSpacing(6)
    layout.addStretch()
    return layout
