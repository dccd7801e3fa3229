"""The adapters that ship with mockfidelity. Like any other, each imports only `mockfidelity.adapters`."""
