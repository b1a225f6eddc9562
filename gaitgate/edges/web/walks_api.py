"""Enrolment and test walks, recorded by the phone page."""

import asyncio
import secrets
from dataclasses import dataclass, field, replace
from typing import Literal

from aiohttp import web

from gaitgate.edges.admin import pairings, residents, templates
from gaitgate.edges.admin.common import NotFound, one_line
from gaitgate.edges.motion import frames
from gaitgate.edges.web.context import Body, read, reply
from gaitgate.edges.web.expiring import Expiring
from gaitgate.edges.web.guided_walks import EnrolmentWalk, GuidedWalk, TrialWalk
from gaitgate.edges.web.proofs import Proof, Visit, proven, visit_of
from gaitgate.errors import GaitgateError

routes = web.RouteTableDef()


@dataclass(slots=True)
class Underway:
    walk: GuidedWalk
    id: str = field(default_factory=secrets.token_urlsafe)  # known only to the page that began it
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


WALKS = web.AppKey("walks", Expiring[Underway])


class Start(Proof):
    purpose: Literal["enrol", "test"]
    consent: bool = False
    label: str = ""


class Motion(Body):
    walk: str
    t: list[float]
    acc: frames.Triples


@proven(routes, "walk", Start)
async def start(visit: Visit, asked: Start) -> object:
    site, name = visit.site, visit.holder.resident
    scorer, person = site.reception.scorer, await site.run(residents.show_resident, name)
    if asked.purpose == "test":
        if person.must_enrol(scorer):
            raise GaitgateError("there is no enrolled walk to compare with; enrol first")
        [resident] = await site.run(lambda store: store.load("name = ?", name, damaged=[]))
        share = site.config.recognition.thief_share
        underway = Underway(TrialWalk(scorer, resident.templates, share))
    else:
        if person.consented is None:
            if not asked.consent:
                raise GaitgateError("nobody is enrolled without their consent")
            await site.run(residents.record_consent, name, name)
        underway = Underway(EnrolmentWalk(scorer, one_line(asked.label, "the label")))
    visit.request.app[WALKS].put(visit.holder, underway)
    return {"walk": underway.id}


@routes.post("/api/me/motion")
async def add_motion(request: web.Request) -> web.Response:
    visit, sent = await visit_of(request), await read(request, Motion)
    site, holder, walks = visit.site, visit.holder, request.app[WALKS]
    underway, over = walks.get(holder), NotFound("this walk is over; start again")
    if not (underway and sent.walk.isascii() and secrets.compare_digest(sent.walk, underway.id)):
        raise over
    async with underway.turn:
        if walks.get(holder) is not underway:
            raise over
        walk = underway.walk
        step = await asyncio.to_thread(walk.add, frames.from_lists(sent.t, sent.acc, None))
        if step.left_s > 0:
            return reply(step)
        if isinstance(walk, EnrolmentWalk):
            name, template = holder.resident, walk.enrolment.template()
            await site.run(templates.add_template, name, name, template, label=walk.label)
            notice = await site.run(templates.unused_notice, name, site.reception.scorer)
            step = replace(step, advice=f"{walk.enrolment.warning(template)} {notice}".strip())
        else:
            await site.run(pairings.note, holder, f"took a test walk: {step.advice}")
        walks.pop(holder)
    return reply(step)
