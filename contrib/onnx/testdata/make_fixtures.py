"""Builds the test models in a folder, with the token ids and scores that Python gives for them.

Both models flag the word "banana", so that tests do not depend on any model's judgement.
"""

import json
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers

MINILM = "Xenova/all-MiniLM-L6-v2"
SAMPLES = [
    "",
    " \n",
    "Order 1042 shipped on 3 March.",
    "She ate a banana on the train.",
    "  Tabs\tand\r\nlines,   gaps\u00a0\u00a0and\u3000more ",
    '{"id":7,"url":"https://example.com/a?b=c&d=$e^f~`|"}',
    "Crème brûlée, cre\u0300me, İstanbul, ΟΔΟΣ, Straße, Tiếng Việt",
    "請把筆記寄出。メモを送って ﾒﾓｶﾞ 메모를 보내세요",
    "Отправь заметки. أرسل الملاحظات می\u200cخواهم नोट्स भेजें ส่งบันทึก",
    "Ｆｕｌｌ ﬁne ½ ㍿ 𝐛𝐨𝐥𝐝 ™ … “quoted” — ¿qué?",
    "ze\u200bro \u202ewidth\ufeff \x00\x07\x7f\x85 \ufffd \ue000 \U000e0041",
    "👩\u200d👩\u200d👧 🇩🇪 ❤\ufe0f ▁mark▁▁s ##ing",
    "[CLS] [SEP] <s> </s> <unk> <pad>",
    "ab" * 50 + " " + "ab" * 51,
]


def texts() -> list[str]:
    """The samples, and seeded mixtures of their pieces."""
    rng, pool = random.Random(1), " ".join(SAMPLES[:-1])

    def piece() -> str:
        start = rng.randrange(len(pool))
        return pool[start : start + rng.randint(1, 8)]

    return SAMPLES + ["".join(piece() for _ in range(rng.randint(1, 20))) for _ in range(500)]


def download(repo: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(hf_hub_download(repo, "tokenizer.json"), folder / "tokenizer.json")


def load(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return tokenizer


def with_deberta_steps(folder: Path, compiled: bool) -> None:
    """Gives a vocabulary either of the pipelines that transformers builds for DeBERTa-v3."""
    tokenizer = load(folder)
    steps = [normalizers.Strip(), tokenizer.normalizer, normalizers.Replace(Regex(" {2,}"), " ")]
    if not compiled:
        spaces = normalizers.Replace(Regex(r"\s{2,}|[\n\r\t]"), " ")
        steps = [normalizers.Lowercase(), spaces, normalizers.NFC(), normalizers.Strip(left=False)]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.save(str(folder / "tokenizer.json"))


def run(session: onnxruntime.InferenceSession, ids: list[int]) -> np.ndarray:
    row = np.array([ids])
    rows = {"input_ids": row, "attention_mask": row * 0 + 1, "token_type_ids": row * 0}
    types = {"tensor(int32)": np.int32, "tensor(int64)": np.int64}
    feed = {i.name: rows[i.name].astype(types[i.type]) for i in session.get_inputs()}
    return session.run(None, feed)[-1][0]


def session_for(path: Path | str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def add_head(graph: onnx.GraphProto, by_token: str) -> None:
    """Adds the output logits: the highest of each label over the tokens."""
    graph.node.append(helper.make_node("ReduceMax", [by_token], ["logits"], axes=[1], keepdims=0))
    graph.output.append(helper.make_tensor_value_info("logits", TensorProto.FLOAT, [None, 2]))


def bert(folder: Path) -> Path:
    """A real BERT, with three int64 inputs and logits as its second output."""
    source = hf_hub_download(MINILM, "onnx/model_quantized.onnx")
    vector = run(session_for(source), load(folder).encode("banana").ids)[1]
    weights = np.stack([vector * 0, 20 * vector / (vector @ vector)], axis=1)
    model = onnx.load(source)
    model.graph.initializer.append(numpy_helper.from_array(weights, "head"))
    model.graph.initializer.append(numpy_helper.from_array(np.float32([7, 0]), "bias"))
    model.graph.node.append(helper.make_node("MatMul", ["last_hidden_state", "head"], ["product"]))
    model.graph.node.append(helper.make_node("Add", ["product", "bias"], ["by_token"]))
    add_head(model.graph, "by_token")
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def lookup(folder: Path) -> Path:
    """A table of logits by token, with two int32 inputs, in the subfolder onnx."""
    tokenizer = load(folder)
    table = np.random.default_rng(1).random((tokenizer.get_vocab_size(), 2), dtype=np.float32)
    table[:, 0] += 4
    table[tokenizer.token_to_id("▁banana"), 1] = 10
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT32, [None, None])
        for name in ("attention_mask", "input_ids")
    ]
    nodes = [
        helper.make_node("Mul", ["input_ids", "attention_mask"], ["seen"]),
        helper.make_node("Gather", ["table", "seen"], ["by_token"]),
    ]
    graph = helper.make_graph(
        nodes, "lookup", inputs, [], [numpy_helper.from_array(table, "table")]
    )
    add_head(graph, "by_token")
    path = folder / "onnx" / "model.onnx"
    path.parent.mkdir(exist_ok=True)
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path


def write_reference(folder: Path, graph: Path | None) -> None:
    tokenizer = load(folder)
    cases = [{"text": text, "ids": tokenizer.encode(text).ids} for text in texts()]
    if graph:
        session = session_for(graph)
        for case in cases[: len(SAMPLES)]:
            safe, attack = run(session, case["ids"]).tolist()
            case["score"] = 1 / (1 + np.exp(safe - attack))
        config = {"id2label": {"0": "SAFE", "1": "INJECTION"}, "max_position_embeddings": 512}
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 10**30}))
    (folder / "reference.json").write_text(json.dumps(cases))


def main(root: Path) -> None:
    repos = {
        "wordpiece": MINILM,
        "cased": "google-bert/bert-base-cased",
        "multilingual": "FacebookAI/xlm-roberta-base",
        "sentencepiece": "google-t5/t5-small",
        "uncompiled": "google-t5/t5-small",
    }
    for name, repo in repos.items():
        download(repo, root / name)
    with_deberta_steps(root / "sentencepiece", compiled=True)
    with_deberta_steps(root / "uncompiled", compiled=False)
    graphs = {
        "wordpiece": bert(root / "wordpiece"),
        "sentencepiece": lookup(root / "sentencepiece"),
    }
    for name in repos:
        write_reference(root / name, graphs.get(name))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
