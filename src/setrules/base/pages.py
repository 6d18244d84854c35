"""What every HTML page is made with."""

import base64

from jinja2 import BaseLoader, Environment, StrictUndefined


def page_environment(loader: BaseLoader) -> Environment:
    """Templates in which all text is escaped, and a missing name is an error."""
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def data_url(image: bytes, image_format: str) -> str:
    """An image as the value of `src`, so that the page needs no other file."""
    return f"data:image/{image_format};base64,{base64.b64encode(image).decode()}"
