"""Build settings as flags, and back."""

from typing import Any

import click

from itemcf_db.cli.options import given
from itemcf_db.settings import Settings

LIKE = click.Option(
    ["--like"], type=int, metavar="BUILD", help="Start from that build's settings. See `itemcf builds`."
)


def setting_options() -> list[click.Option]:
    """One flag per setting. Values stay text here, and Settings checks them."""
    options = []
    for name, field in Settings.model_fields.items():
        flag = f"--{name.replace('_', '-')}"
        if field.annotation is bool:
            options.append(click.Option([f"{flag}/--no-{flag[2:]}"], help=field.description))
        else:
            schema = Settings.model_json_schema()["properties"][name]
            choices = schema.get("anyOf", [schema])[0].get("enum")
            options.append(click.Option([flag], metavar="|".join(choices or ["NUMBER"]), help=field.description))
    return options


def setting_value(name: str, text: Any) -> Any:
    """`none` is None, except where it names a centring."""
    return None if str(text).lower() == "none" and name != "centering" else text


def typed(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: setting_value(name, value) for name, value in given(flags).items()}


def as_flags(settings: dict[str, Any]) -> str:
    return " ".join(_as_flag(name, value) for name, value in (settings or {"preset": "tuned"}).items())


def described(settings: dict[str, Any]) -> str:
    """A build's preset, and what was set apart from it. What a build finds out by itself is left out."""
    preset = Settings.resolve({"preset": settings["preset"]}).model_dump(exclude={"feedback", "unrated", "clusters"})
    own = {name: settings[name] for name, usual in preset.items() if settings.get(name, usual) != usual}
    return f"preset {settings['preset']}" + (f" with {as_flags(own)}" if own else "")


def _as_flag(name: str, value: Any) -> str:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag} {str(value).lower()}"
