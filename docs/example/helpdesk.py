from chatkit import Chat


class Helpdesk:
    def __init__(self, remembered):
        self.chat = Chat("support")
        self.remembered = remembered

    def hear(self, text):
        self.chat.add_message(text)
        self.chat.messages = self.chat.messages[-self.remembered :]
