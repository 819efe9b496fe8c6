"""The record on which a report's corrections rest: how to name it, whether to link to it, and its errata."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from calibrate.config.settings import SiteSettings
from calibrate.record.heading import heading_of
from calibrate.record.store import all_releases, errata_for, is_packaged
from calibrate.reports.scan import Calibration, ErratumNote
from site_builder.render.templates import markdown

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Basis:
    """A report's calibration. `address` is its page on the publisher's site, if it is known to have one."""

    used: Calibration
    address: str | None
    errata: list[ErratumNote]

    @classmethod
    def of(cls, used: Calibration, site: SiteSettings, content: Path) -> "Basis":
        """Looks the release up again, since an erratum may have been published after the scan."""
        errata, path = used.errata, all_releases(content).get(used.version or "")
        is_known = bool(path and (heading := heading_of(path)) and heading.sha256 == used.sha256)
        if path and is_known:
            later = [ErratumNote(date=note.day.isoformat(), text=note.markdown) for note in errata_for(path, content)]
            errata = [*errata, *(note for note in later if note not in errata)]
            used = used.model_copy(update={"packaged": is_packaged(path, content)})  # the report may be from elsewhere
        if used.packaged:
            reason = "came with judge-calibration and is not on your site"
        elif not used.version:
            reason = "is not published"
        elif not is_known:
            reason = f"is no release in {content}, so your site has no page for it"
        elif not site.url:
            reason = "has no known address without site.url; add --set site.url=https://..."
        else:
            return cls(used, f"{site.url.rstrip('/')}/methodology/v{used.version}/", errata)
        log.warning("the report gives the record's version and hash but no link, since %s %s", used.title, reason)
        return cls(used, None, errata)

    def erratum_html(self, erratum: ErratumNote) -> Markup:
        """Renders an erratum. Its links into the site would be dead without an address, so they become plain text."""
        html = markdown(erratum.text, self.address or "")
        return Markup(re.sub(r'<a href="(?!https?://)[^>]*>(.*?)</a>', r"\1", str(html), flags=re.DOTALL))
