"""The format of pqlab's own campaigns, which their writer shares, and its reader."""
