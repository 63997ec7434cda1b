"""The stored model, and the record of its builds."""
