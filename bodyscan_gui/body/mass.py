"""From the volume inside the skin to the reading of a scale."""

import numpy as np


def tissue_density_kg_l(fat_pct: float) -> float:
    """Siri's two compartments: fat at 0.9 kg/L and everything else at 1.1."""
    return 495 / (fat_pct + 450)


def lung_air_l(height_cm: float, volume_l: float) -> float:
    """Air in the lungs during quiet breathing.

    An assumption of ours: 3 L in a slim adult of 175 cm, growing with the cube of height, and falling with
    fatness to half of that.
    """
    height_m = height_cm / 100
    fatness = max(0.0, volume_l / height_m**2 - 22)
    return float(3.0 * (height_m / 1.75) ** 3 * (0.5 + 0.5 * np.exp(-fatness / 12)))


def mass_kg(volume_l: float, height_cm: float, fat_pct: float) -> float:
    return (volume_l - lung_air_l(height_cm, volume_l)) * tissue_density_kg_l(fat_pct)
