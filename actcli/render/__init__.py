"""From results to tables, reports and figures. There is no mathematics here."""
