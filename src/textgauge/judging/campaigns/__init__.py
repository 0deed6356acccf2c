"""Campaigns: a team judges hidden systems' outputs, each judge through a secret link."""

from textgauge.judging.campaigns.creation import create_campaign
from textgauge.judging.campaigns.export import export_campaign
from textgauge.judging.campaigns.management import (
    add_judge,
    add_references,
    campaign,
    delete_campaign,
    list_campaigns,
    remove_judgments,
    renew_link,
    revoke_judge,
)
from textgauge.judging.campaigns.metrics import MetricAgreement, campaign_metrics
from textgauge.judging.campaigns.status import Status, campaign_status
from textgauge.store.campaigns.records import (
    Answer,
    Campaign,
    DeadLink,
    Judge,
    Progress,
    Protocol,
    StaleTask,
    Task,
)
from textgauge.store.campaigns.tasks import answer, judge_by_token, task
from textgauge.store.removing import Contribution

__all__ = [
    "Answer",
    "Campaign",
    "Contribution",
    "DeadLink",
    "Judge",
    "MetricAgreement",
    "Progress",
    "Protocol",
    "StaleTask",
    "Status",
    "Task",
    "add_judge",
    "add_references",
    "answer",
    "campaign",
    "campaign_metrics",
    "campaign_status",
    "create_campaign",
    "delete_campaign",
    "export_campaign",
    "judge_by_token",
    "list_campaigns",
    "remove_judgments",
    "renew_link",
    "revoke_judge",
    "task",
]
