"""A question before something is lost."""

from PySide6.QtWidgets import QMessageBox, QWidget

from bodyscan_gui.ui.widgets.parts import configured


def confirm(parent: QWidget, state: str, question: str, choice: str, *, safe: str) -> bool:
    """Whether the user made `choice`. Enter and Escape both give the safe answer."""
    box = configured(QMessageBox(parent), windowTitle="BodyScan", text=state, informativeText=question)
    chosen = box.addButton(choice, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(safe, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is chosen
