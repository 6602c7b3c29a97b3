// Some passes include the device runtime's header, and use nothing of it.
