"""Series: networks with feedback, designed and scored by the way that they will be used."""
