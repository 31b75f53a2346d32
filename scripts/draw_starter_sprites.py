"""Draw the starter sprites in assets/. Each is a few SVG shapes on a 100 x 100 sheet."""

import math
from pathlib import Path

import resvg_py

INK = "#2b2540"
SHADES = {
    "red": ("#ff7a6b", "#d11f3a"),
    "gold": ("#ffe873", "#f5a013"),
    "green": ("#8fe06c", "#23964f"),
    "blue": ("#7fe0ff", "#2277e0"),
    "violet": ("#e2a8ff", "#7d3be0"),
    "orange": ("#ffbb5c", "#f2611d"),
    "cream": ("#fffdf5", "#e6d3b3"),
    "steel": ("#ffffff", "#aebbd1"),
    "pink": ("#ffc2dd", "#f25c9c"),
    "brown": ("#e8b06f", "#a85f2c"),
}


def shape(outline, shade):
    return f'<path d="{outline}" fill="url(#{shade})" fill-rule="evenodd"/>'


def line(path, colour=INK, width=2.5):
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def shine(path):
    return line(path, "#ffffffb0", 3.5)


def ring(x, y, radius):
    return f"M{x - radius} {y}a{radius} {radius} 0 1 0 {2 * radius} 0a{radius} {radius} 0 1 0 {-2 * radius} 0Z"


def dot(x, y, radius, colour=INK):
    return f'<path d="{ring(x, y, radius)}" fill="{colour}" stroke="none"/>'


def star():
    turns = [(n * math.pi / 5, 23 if n % 2 else 47) for n in range(10)]
    return "M" + "L".join(f"{50 + r * math.sin(turn):.1f} {54 - r * math.cos(turn):.1f}" for turn, r in turns) + "Z"


SPRITES = {
    "apple": [
        line("M50 30Q50 16 43 8", INK, 5),
        shape("M50 29C30 15 8 29 11 55C14 82 34 98 50 90C66 98 86 82 89 55C92 29 70 15 50 29Z", "red"),
        shape("M52 22Q57 4 78 7Q73 26 52 22Z", "green"),
        shine("M22 54Q21 39 33 36"),
    ],
    "cactus": [
        shape("M40 58H28Q15 58 15 45V32a6.5 6.5 0 0 1 13 0V45H40Z", "green"),
        shape("M60 48H72Q85 48 85 35V22a6.5 6.5 0 0 0-13 0V35H60Z", "green"),
        shape("M38 72V16a12 12 0 0 1 24 0V72Z", "green"),
        line("M46 18V62M54 18V62", "#1c7a41", 1.5),
        shape("M31 76H69L64 96H36Z", "orange"),
        shape("M27 68H73V77H27Z", "orange"),
    ],
    "donut": [
        shape(ring(50, 50, 45) + ring(50, 50, 13), "brown"),
        shape(
            "M50 11Q72 10 81 27Q93 41 86 57Q86 73 70 77Q60 90 45 83Q28 86 22 71Q8 60 14 42Q18 13 50 11Z"
            + ring(50, 50, 13),
            "pink",
        ),
        line("M32 27l6-3M71 56l4 5M42 73l6 1", "#fff", 3),
        line("M58 22l6 3M23 48l1 6", "#2277e0", 3),
        line("M72 36l4 4M60 72l5-3M30 62l4 4", "#ffe873", 3),
    ],
    "fish": [
        shape("M70 50L95 28Q88 50 95 72Z", "orange"),
        shape("M32 30Q46 8 64 33ZM40 70Q48 88 60 68Z", "orange"),
        shape("M4 51Q18 24 46 27Q68 30 78 50Q68 72 46 74Q18 76 4 51Z", "blue"),
        line("M33 37Q40 50 33 64M48 41q5 4 0 9q5 4 0 9M59 45q5 5 0 10", "#174f9e", 2),
        dot(21, 46, 5.5, "#fff"),
        dot(20, 46, 3),
    ],
    "gem": [
        shape("M25 16H75L95 41L50 91L5 41Z", "violet"),
        '<path d="M50 16L68 41L50 91L32 41Z" fill="#ffffff55" stroke="none"/>',
        line("M5 41H95M25 16L32 41L50 16L68 41L75 16M32 41L50 91L68 41", INK, 2),
    ],
    "ghost": [
        shape("M16 92V42a34 37 0 0 1 68 0V92L72 82L61 94L50 82L39 94L28 82Z", "steel"),
        dot(37, 42, 6),
        dot(63, 42, 6),
        dot(50, 59, 5),
        dot(27, 54, 4.5, "#ffb3cf"),
        dot(73, 54, 4.5, "#ffb3cf"),
    ],
    "key": [
        shape("M40 44H95V56H90V72H81V56H75V67H66V56H40Z", "gold"),
        shape(ring(26, 50, 22) + ring(23, 50, 9), "gold"),
        shine("M12 40Q17 33 25 33"),
    ],
    "mushroom": [
        shape("M37 52H63L68 86Q68 94 50 94Q32 94 32 86Z", "cream"),
        shape("M5 52C5 22 28 7 50 7C72 7 95 22 95 52Q95 62 50 62Q5 62 5 52Z", "red"),
        *(dot(x, y, r, "#fff6e8") for x, y, r in [(27, 36, 8), (53, 22, 7), (75, 41, 9), (49, 47, 6)]),
    ],
    "rocket": [
        shape("M40 74Q38 88 50 98Q62 88 60 74Z", "orange"),
        shape("M35 50Q18 60 20 82L38 71ZM65 50Q82 60 80 82L62 71Z", "red"),
        shape("M50 3Q78 30 63 75H37Q22 30 50 3Z", "steel"),
        shape("M50 3Q59 12 63 23H37Q41 12 50 3Z", "red"),
        shape(ring(50, 42, 9), "blue"),
    ],
    "star": [shape(star(), "gold"), dot(42, 51, 3), dot(58, 51, 3), line("M43 61Q50 68 57 61"), shine("M49 22L45 33")],
}


def main():
    gradients = "".join(
        f'<linearGradient id="{name}" x2="0.6" y2="1"><stop stop-color="{light}"/>'
        f'<stop offset="1" stop-color="{dark}"/></linearGradient>'
        for name, (light, dark) in SHADES.items()
    )
    style = f'stroke="{INK}" stroke-width="2.5" stroke-linejoin="round" stroke-linecap="round"'
    for name, parts in SPRITES.items():
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" {style}>{gradients}{"".join(parts)}</svg>'
        (Path(__file__).parents[1] / "assets" / f"{name}.png").write_bytes(resvg_py.svg_to_bytes(svg, width=320))


if __name__ == "__main__":
    main()
