"""All SQL, the migrations, and the waveform and model files. Only `fdcore.plant` calls this package."""
