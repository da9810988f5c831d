"""The format of pqlab's own campaigns, which their writer shares, and its reader.

The stores' names are here, as the modules import Zarr, which is slow to load.
"""

CAMPAIGN = "campaign.zarr"
"""A campaign's store, in its folder."""
CONFIRMATION = "confirmation.zarr"
"""The store of its second run, with a fresh seed."""
