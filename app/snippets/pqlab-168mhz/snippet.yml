name: pqlab-168mhz
append:
  EXTRA_DTC_OVERLAY_FILE: clock.overlay
