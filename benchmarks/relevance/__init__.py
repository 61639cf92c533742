"""The fitting of the weights in `weebill.calling.lone_tool`."""
