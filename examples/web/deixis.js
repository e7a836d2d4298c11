// Runs a Deixis single-file model on onnxruntime-web.
import * as ort from "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

const FORMAT_VERSION = "1";
const STATUSES = ["parsed", "declined", "too long", "invalid UTF-8"];
const OPTIONAL_INPUTS = ["intents", "entities", "context", "values", "value_index", "resolve"];
const VALUE_INDEX_WIDTH = 14;
const IR_VERSION_TAG = 0x08; // ModelProto.ir_version, the first field of an ONNX file
const GRAPH_FIELD_NUMBER = 7; // ModelProto.graph
const INITIALIZER_FIELD_NUMBER = 5; // GraphProto.initializer
const TENSOR_NAME_FIELD_NUMBER = 8; // TensorProto.name
const METADATA_FIELD_NUMBER = 14; // ModelProto.metadata_props
const LENGTH_DELIMITED_WIRE_TYPE = 2;
const TRUNCATED_MESSAGE = "the model is truncated";

/** A loaded single-file model. Create one with `Parser.open`. */
export class Parser {
  #session;
  #labels;

  /** Resolves to a parser for `model`, a Uint8Array of a file from `deixis export --single-file`. */
  static async open(model) {
    const metadata = readMetadata(model);
    const format = metadata.get("deixis.format");
    if (format === undefined) throw new Error("the model was not written by deixis export --single-file");
    if (format !== FORMAT_VERSION) {
      throw new Error(`the model has format version ${format}; expected version ${FORMAT_VERSION}`);
    }
    if (!metadata.has("deixis.input") || !metadata.has("deixis.labels")) throw new Error(TRUNCATED_MESSAGE);
    if (metadata.get("deixis.input") !== "text") throw new Error("the model takes token ids, not text");
    ort.env.wasm.numThreads = 1;
    const parser = new Parser();
    parser.#session = await ort.InferenceSession.create(removeInputDefaults(model), { logSeverityLevel: 3 });
    parser.#labels = metadata.get("deixis.labels").split("\n").slice(0, -1).map(parseLabel);
    return parser;
  }

  /**
   * Resolves to {status, confidence, reason, root, json}. Await each call before starting the next.
   *
   * `json` is the object that `deixis parse` prints, with slot values and constant slots; its spans count code points.
   * A node under `root` is {kind, name, role, group, spans, children}, and its spans are UTF-16 offsets, as
   * `String.prototype.slice` takes.
   *
   * The options are `intents` (names), `entities` ([{start, end, slot}]), `values` (a result of `indexValues`),
   * `context` ({intent, slot}) and `resolve` (whether slots of the types number and ordinal get numbers as values).
   */
  async parse(text, { intents, entities, values, context, resolve } = {}) {
    const feeds = { text: toByteTensor(text) };
    if (intents) feeds.intents = toInt32Tensor(intents.map((name) => this.#findLabelId("intent", name)));
    if (entities) {
      const toByteOffset = (offset) => new TextEncoder().encode(text.slice(0, offset)).length;
      const toRow = ({ start, end, slot }) => [toByteOffset(start), toByteOffset(end), this.#findLabelId("slot", slot)];
      feeds.entities = toInt32Tensor(entities.flatMap(toRow), [entities.length, 3]);
    }
    if (context) {
      const slotIds = context.slot ? [this.#findLabelId("slot", context.slot)] : [];
      feeds.context = toInt32Tensor([this.#findLabelId("intent", context.intent), ...slotIds]);
    }
    if (values) feeds.value_index = values;
    if (resolve) feeds.resolve = toInt32Tensor([1]);
    const outputs = await this.#run(feeds);
    const [status, reason] = [STATUSES[outputs.status.data[0]], new TextDecoder().decode(outputs.reason.data)];
    if (!status) throw new Error(reason); // `values` is invalid
    return {
      status,
      confidence: outputs.confidence.data[0],
      reason: reason || null,
      root: status === "parsed" ? this.#buildTree(outputs, mapUtf8ToUtf16Offsets(text)) : null,
      json: outputs.json && JSON.parse(new TextDecoder().decode(outputs.json.data)),
    };
  }

  /** Resolves to the option `values` for any number of parses, from {slot: [value]} or {slot: {value: [synonym]}}. */
  async indexValues(valuesBySlot) {
    const rows = Object.entries(valuesBySlot).flatMap(([slot, values]) => {
      if (typeof values !== "object") throw new Error(`the values of '${slot}' must be an array; got ${typeof values}`);
      const entries = Symbol.iterator in values ? [...values].map((value) => [value]) : Object.entries(values);
      return [[slot], ...entries.map((entry) => [slot, ...entry.flat()])];
    });
    const invalidField = rows.flat().find((field) => /[\t\n\r]/.test(field));
    if (invalidField) throw new Error(`a value must have no tab or line break; got ${JSON.stringify(invalidField)}`);
    const values = toByteTensor(rows.map((row) => row.join("\t")).join("\n"));
    const outputs = await this.#run({ text: toByteTensor(""), values });
    const invalidRow = rows[outputs.invalid_value_line.data[0] - 1];
    if (invalidRow) throw new Error(`the model has no slot named '${invalidRow[0]}'`);
    return outputs.new_value_index;
  }

  /** Runs the model on `feeds`, and on the default of each other input. */
  #run(feeds) {
    const { inputNames } = this.#session;
    const unknownName = Object.keys(feeds).find((name) => !inputNames.includes(name));
    if (unknownName) throw new Error(`the model has no input '${unknownName}': train and export it with this release`);
    const defaults = {
      intents: toInt32Tensor(this.#labels.keys()),
      entities: toInt32Tensor([], [0, 3]),
      context: toInt32Tensor([]),
      values: toByteTensor(""),
      value_index: toInt32Tensor([], [0, VALUE_INDEX_WIDTH]),
      resolve: toInt32Tensor([0]),
    };
    return this.#session.run(Object.fromEntries(inputNames.map((name) => [name, feeds[name] ?? defaults[name]])));
  }

  #findLabelId(kind, name) {
    const id = this.#labels.findIndex((label) => label.kind === kind && label.name === name);
    if (id < 0) throw new Error(`the model has no ${kind} named '${name}'`);
    return id;
  }

  #buildTree({ labels, parents, span_nodes, spans }, utf16Offsets) {
    const nodes = Array.from(labels.data, (id) => ({ ...this.#labels[id], spans: [], children: [] }));
    parents.data.forEach((parentIndex, nodeIndex) => nodes[parentIndex]?.children.push(nodes[nodeIndex]));
    const bounds = Array.from(spans.data, (byteOffset) => utf16Offsets[byteOffset]);
    span_nodes.data.forEach((nodeIndex, k) => nodes[nodeIndex].spans.push(bounds.slice(2 * k, 2 * k + 2)));
    return nodes[0];
  }
}

function toByteTensor(text) {
  return new ort.Tensor("uint8", new TextEncoder().encode(text));
}

function toInt32Tensor(elements, shape) {
  return new ort.Tensor("int32", Int32Array.from(elements), shape);
}

/** Parses one line of the deixis.labels metadata. */
function parseLabel(line) {
  const [kind, name, role, group] = line.split("\t");
  return { kind, name, role: role || null, group: group || null };
}

/** Returns a sparse array that maps the UTF-8 offset of each character boundary in `text` to its UTF-16 offset. */
function mapUtf8ToUtf16Offsets(text) {
  const utf16Offsets = [0];
  let [utf8Offset, utf16Offset] = [0, 0];
  for (const character of text) {
    const codePoint = character.codePointAt(0);
    utf8Offset += codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x10000 ? 3 : 4;
    utf16Offsets[utf8Offset] = utf16Offset += character.length;
  }
  return utf16Offsets;
}

/**
 * Returns a copy of `model` in which every input is required, because onnxruntime-web cannot pass an optional one.
 * An input's default is the initializer with the same name, so renaming that initializer removes the default.
 */
function removeInputDefaults(model) {
  const copy = new Uint8Array(model);
  const [graph] = findProtobufFields(copy, GRAPH_FIELD_NUMBER);
  for (const initializer of findProtobufFields(graph, INITIALIZER_FIELD_NUMBER)) {
    const [name] = findProtobufFields(initializer, TENSOR_NAME_FIELD_NUMBER);
    if (OPTIONAL_INPUTS.includes(new TextDecoder().decode(name))) name[0] = "_".charCodeAt(0);
  }
  return copy;
}

/** Returns the model's metadata as a Map. onnxruntime-web does not expose it, so this decodes the protobuf message. */
function readMetadata(model) {
  if (model.length === 0) throw new Error("the model is empty");
  if (model[0] !== IR_VERSION_TAG) throw new Error("the model is not an ONNX file");
  const entries = findProtobufFields(model, METADATA_FIELD_NUMBER);
  const decodeEntry = (entry) => [...readProtobufFields(entry)].map(({ bytes }) => new TextDecoder().decode(bytes));
  return new Map(entries.map(decodeEntry));
}

/** Returns the bytes of each length-delimited field of `message` that has `fieldNumber`. */
function findProtobufFields(message, fieldNumber) {
  return [...readProtobufFields(message)].filter(({ number }) => number === fieldNumber).map(({ bytes }) => bytes);
}

/** Yields {number, bytes} for each length-delimited field of `message`. All of its other fields must be varints. */
function* readProtobufFields(message) {
  let offset = 0;
  const readVarint = () => {
    let value = 0;
    for (let multiplier = 1, hasMore = true; hasMore; multiplier *= 128) {
      if (offset >= message.length) throw new Error(TRUNCATED_MESSAGE);
      value += (message[offset] & 127) * multiplier;
      hasMore = message[offset++] > 127;
    }
    return value;
  };
  while (offset < message.length) {
    const [tag, length] = [readVarint(), readVarint()];
    if (tag % 8 === LENGTH_DELIMITED_WIRE_TYPE) {
      if (offset + length > message.length) throw new Error(TRUNCATED_MESSAGE);
      yield { number: tag >> 3, bytes: message.subarray(offset, (offset += length)) };
    }
  }
}
