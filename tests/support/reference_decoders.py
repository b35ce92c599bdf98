"""The decoders' equations on stock transformers, with no cache: every step reads everything."""

from collections import Counter
from statistics import mode

import numpy as np
import torch
import transformers as t
from transformers.masking_utils import AttentionMaskInterface, eager_mask


class Reference:
    def __init__(self, model, request):
        self.model, self.inputs = model, model.inputs(request)
        self.ends, self.limit = model.stock.prompter.ends, request.max_tokens
        self.prompt = self.inputs["input_ids"][0].tolist()
        self.image = [n for n, token in enumerate(self.prompt) if token == self.image_token]

    @property
    def image_token(self):
        return self.model.stock.network.config.image_token_id

    def logprobs(self, reply, boost=None, first_row=-1, **changed):
        """`boost(layer, scores)` changes the image columns of each row from `first_row` on."""
        last_layer = self.model.stock.architecture.language_depth - 1

        def attend(module, query, key, value, mask, scaling, **_):
            key, value = (x.repeat_interleave(len(query[0]) // len(x[0]), 1) for x in (key, value))
            scores = query @ key.mT * scaling + mask
            for row in range(len(self.prompt) + first_row, scores.shape[2]) if boost else ():
                own = scores[0, :, row, self.image]
                scores[0, :, row, self.image] = own + boost(module.layer_idx + 1, own)
            if module.layer_idx == last_layer:
                self.attention = scores.softmax(-1)[0].double().cpu().numpy()
            return (scores.softmax(-1) @ value).transpose(1, 2), None

        t.AttentionInterface.register("reference", attend)
        AttentionMaskInterface.register("reference", eager_mask)
        network, inputs = self.model.stock.network, self.inputs | changed
        added = torch.tensor([reply], dtype=int, device=network.device)
        for name, extra in {"input_ids": added, "mm_token_type_ids": 0 * added}.items():
            if name in inputs:
                inputs[name] = torch.cat([inputs[name], extra], 1)
        inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        network.set_attn_implementation({"text_config": "reference"})
        try:
            return network(**inputs).logits[0, -1].double().log_softmax(-1).cpu().numpy()
        finally:
            network.set_attn_implementation({"text_config": "eager"})

    def blind(self, reply):
        stock = self.model.stock
        ids = [token for token in self.prompt if token != self.image_token] + list(reply)
        hidden = stock.language(torch.tensor([ids], device=stock.network.device))[0][0, -1]
        return stock.network.get_output_embeddings()(hidden).double().log_softmax(-1).cpu().numpy()

    def greedily(self, scores):
        reply = []
        while len(reply) < self.limit and not (reply and reply[-1] in self.ends):
            reply.append(int(scores(reply).argmax()))
        return reply

    def text(self, reply):
        return self.model.stock.prompter.spoken(reply[: len(reply) - (reply[-1] in self.ends)])

    def opera(self, settings, early=10):
        """Returns the best reply, and the positions that were rolled back to."""
        states, barred, rollbacks = [([((), 0.0)], [], [])], {}, []
        while True:
            beams, finished, records = states[-1]
            options, places = self._penalised(beams, settings, early)
            records, s = [*records, places], mode(sorted(places))
            counts = Counter((slot, x) for step in records for slot, x in enumerate(step))
            agreed = s >= early and all(
                counts[n, s] > settings.threshold for n in range(len(beams))
            )
            targets = [p for p in (s + 1, s) if rollbacks.count(p) < settings.rollbacks]
            if agreed and targets:
                rollbacks.append(position := targets[0])
                barred = {p: pairs for p, pairs in barred.items() if p <= position}
                del states[position + 1 :]
                beams, finished, records = states[-1]
                options = self._unpenalised(beams, barred[position])
            options.sort(key=lambda option: -option[1])
            length = len(options[0][0])
            over = [reply[-1] in self.ends or length == self.limit for reply, _, _ in options]
            ended = [
                (r, s / length)
                for (r, s, _), o in zip(options, over[: settings.beams], strict=False)
                if o
            ]
            finished = sorted(finished + ended, key=lambda each: -each[1])[: settings.beams]
            going = [each for each, o in zip(options, over, strict=True) if not o][: settings.beams]
            is_full = len(finished) == settings.beams
            if not going or (is_full and going[0][1] / length <= finished[-1][1]):
                return list(finished[0][0]), rollbacks
            barred.setdefault(length - 1, set()).update((slot, r[-1]) for r, _, slot in going)
            states.append(([(reply, score) for reply, score, _ in going], finished, records))

    def _penalised(self, beams, settings, early):
        options, places = [], []
        for slot, (reply, score) in enumerate(beams):
            logprobs, n, logits, own = self.logprobs(reply), len(reply) + 1, [], []
            tokens = np.argsort(-logprobs)[: settings.candidates].tolist()
            for token in tokens:
                self.logprobs((*reply, token))
                rows = self.attention.max(0) / self.attention.max(0).sum(1, keepdims=True)
                columns = [1e-7 * np.prod(settings.scale * rows[-n:, -n:][j:, j]) for j in range(n)]
                change = rows[-1, self.image].sum() if n <= early else -max(columns)
                logits.append(logprobs[token] + settings.penalty * change)
                own.append(int(np.argmax(columns)))
            gains = torch.tensor(logits).log_softmax(0).tolist()
            options += [((*reply, x), score + g, slot) for x, g in zip(tokens, gains, strict=True)]
            places.append(mode(sorted(own)))
        return options, places

    def _unpenalised(self, beams, barred):
        options = []
        for slot, (reply, score) in enumerate(beams):
            logits = torch.tensor(self.logprobs(reply))
            logits[[token for where, token in barred if where == slot]] = -999
            gains = logits.log_softmax(0).tolist()
            options += [((*reply, token), score + gain, slot) for token, gain in enumerate(gains)]
        return options
