"""All that a judge's link reaches.

A saved answer goes from the protocol's script through static/judge/work.js and outbox.js to `POST /answers`
in `app`. `service` runs it on the write thread, `judging.campaigns.tasks.save_answer` checks it and has the
protocol turn it into judgments, and `store.campaigns.tasks` writes the rows.
"""
