"""Rules that judge one recording: severity, bearings, rotors and gears."""
