"""All SQL, the migrations and the waveform files. Only `fdcore.plant` calls this package."""
