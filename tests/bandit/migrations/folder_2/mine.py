from graphbandit import Decision


class Last:
    def __init__(self, actions):
        self.action = actions - 1

    def decide(self, context, graph):
        return Decision(self.action)

    def learn(self, decision, rewards):
        pass
