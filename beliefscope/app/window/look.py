"""The theme's colours and our icons, in Qt's terms."""

from functools import cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QLabel

from beliefscope.render.scene import Color
from beliefscope.render.style import THEMES, mix
from beliefscope.render.text import FONT_FILES

# Outlines on a 16 by 16 grid, as x, y, x, y...
ICONS: dict[str, list[tuple[float, ...]]] = {
    "play": [(4, 2, 14, 8, 4, 14)],
    "pause": [(3, 2, 6.5, 2, 6.5, 14, 3, 14), (9.5, 2, 13, 2, 13, 14, 9.5, 14)],
    "back": [(11, 2, 12.5, 3.5, 8, 8, 12.5, 12.5, 11, 14, 5, 8)],
    "forward": [(5, 2, 3.5, 3.5, 8, 8, 3.5, 12.5, 5, 14, 11, 8)],
    "earlier": [(0, 8, 3.5, 4, 7, 8, 3.5, 12), (15, 3, 15, 13, 8.5, 8)],
    "later": [(16, 8, 12.5, 4, 9, 8, 12.5, 12), (1, 3, 1, 13, 7.5, 8)],
    "loop": [
        (1, 8, 1, 3, 11, 3, 11, 0.5, 15, 4, 11, 7.5, 11, 5, 3, 5, 3, 8),
        (15, 8, 15, 13, 5, 13, 5, 15.5, 1, 12, 5, 8.5, 5, 11, 13, 11, 13, 8),
    ],
    "maximise": [(2, 2, 8, 2, 2, 8), (14, 14, 8, 14, 14, 8)],
    "restore": [(7.5, 7.5, 1.5, 7.5, 7.5, 1.5), (8.5, 8.5, 14.5, 8.5, 8.5, 14.5)],
    "dot": [(8, 2, 12.2, 3.8, 14, 8, 12.2, 12.2, 8, 14, 3.8, 12.2, 2, 8, 3.8, 3.8)],
}
STYLE_SHEET = """
QLabel#error {{ color: {ink}; }}
QLabel#finding {{ background: {card}; border: 1px solid {thing}; border-radius: 6px; padding: 6px; }}
QFrame#banner {{ background: {card}; border: none; border-left: 4px solid {stop}; }}
QToolButton {{ background: {card}; border: 1px solid {rule}; border-radius: 6px; padding: 5px 7px; }}
QToolButton:hover {{ background: {rule}; }}
QToolButton:checked {{ background: {thing}; }}
QLabel#heading {{ color: {ink}; font-weight: 600; padding: 8px 0 2px 0; margin-left: -2px; }}
QTreeWidget, QListWidget {{ background: {card}; border: 1px solid {rule}; border-radius: 6px; padding: 3px; }}
QTreeWidget::item {{ padding: 1px 2px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QCheckBox::indicator:unchecked {{ width: 12px; height: 12px; border: 1px solid {thing}; border-radius: 2px; }}
QStatusBar::item {{ border: none; }}
QMenuBar {{ border: none; }}
QMenu {{ background: {card}; border: 1px solid {rule}; padding: 4px; }}
QMenu::item {{ padding: 4px 18px 4px 10px; }}
QMenu::item:selected {{ background: {rule}; border-radius: 4px; }}
QMenu::item:disabled {{ color: {thing}; }}
QMenu::separator {{ height: 1px; background: {rule}; margin: 4px 6px; }}
QProgressBar {{ background: {rule}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {soft_ink}; border-radius: 3px; }}
"""


def qcolor(color: Color) -> QColor:
    return QColor.fromRgbF(*color)


@cache
def icon(name: str, color: Color) -> QIcon:
    picture = QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(qcolor(color))
        for numbers in ICONS[name]:
            painter.drawPolygon(
                [QPointF(4 * x, 4 * y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
            )
    return QIcon(picture)


def plain_label(text: str = "", name: str = "") -> QLabel:
    """For anything that may quote a user's text, which Qt would otherwise read as markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setObjectName(name)
    return label


@cache
def _install_font() -> None:
    for file in FONT_FILES:
        QFontDatabase.addApplicationFont(file)
    font = QFont("Source Sans Pro")
    font.setPixelSize(14)
    QApplication.setStyle("fusion")
    QApplication.setFont(font)


def apply_theme(name: str) -> str:
    """Set the application's palette, and return the style sheet that goes with it."""
    _install_font()
    theme, role = THEMES[name], QPalette.ColorRole
    palette = QPalette(qcolor(mix(theme.card, theme.rule, 0.5)), qcolor(theme.page))
    for color, roles in (
        (theme.ink, (role.Text, role.ButtonText, role.WindowText, role.ToolTipText, role.HighlightedText)),
        (theme.card, (role.Base, role.AlternateBase, role.ToolTipBase)),
        (mix(theme.rule, theme.thing, 0.4), (role.Highlight, role.Accent)),
        (theme.soft_ink, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, qcolor(color))
    for each in (role.Text, role.ButtonText, role.WindowText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, qcolor(theme.thing))
    QApplication.setPalette(palette)
    return STYLE_SHEET.format(
        **{key: qcolor(value).name() for key, value in vars(theme).items() if key != "runs"}
    )
