"""What an admin can do, for the command line and the dashboard alike.

Each operation takes the store and the `actor` who asks, and audits itself in the same transaction.
After one that adds, revokes or erases a phone or its resident, call mosquitto.sync_logins.
"""
