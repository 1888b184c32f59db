"""Tell which names and values a snapshot may publish. No list of secrets is complete, so a value must look harmless."""

import re

_SECRET_NAME = re.compile(
    r"(?i:secret|token|pass(?!ive|.?thr)|pwd|cred|auth|private|bearer|cookie|session|licen[cs]e|webhook|mnemonic"
    r"|key(?!board|cloak|db)|(?<![a-z])(pw|pin|pat|psk|otp|totp|salt|seed|dsn|jwt|cert|code|sig|hmac)s?(?![a-z]))"
    r"|[a-z](Pw|Pin|Psk|Otp|Salt|Seed|Code)(?![a-z])"
)
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,6}){0,2}")
_VERSION = re.compile(r"v?\d+\.\d[\w.+~-]{0,28}")
# Such as ssd, r1, 1a, rtx3090, m5dn, 2xlarge, D4s and arm64.
_WORD = re.compile(r"\d{0,4}([A-Z]?[a-z]{0,15}|[A-Z]{1,8})\d{0,4}([a-z]{0,3}|[A-Z][a-z]?)")
_SHORT = 16


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def is_plain(name: str, value: str) -> bool:
    """True for a boolean, a number, a version that is named so, or short words such as `eu-west-1a` or `ssd,gpu`."""
    is_short_words = len(value) <= _SHORT and all(map(_WORD.fullmatch, re.split("[-_]| *, *", value)))
    is_version = name.lower().endswith("version") and _VERSION.fullmatch(value)
    return bool(is_short_words or is_version or _NUMBER.fullmatch(value))


def may_be_secret_label(key: str, value: str) -> bool:
    """True if a Kubernetes label is named like a secret, or holds a long run of characters that is no word."""
    if value in ("", "true", "false"):
        return False
    runs = re.findall(r"[A-Za-z0-9]{12,}", value)
    is_random = any(not (_WORD.fullmatch(run) or re.fullmatch(r"([A-Z]?[a-z]{2,})+\d*", run)) for run in runs)
    return is_random or is_secret_name(key.rpartition("/")[2]) or bool(re.search("[:@=]", value))
