const CAUSES = {
  NotAllowedError: "The browser was not allowed to use the microphone. Allow it in the address bar, and start again.",
  NotFoundError: "No microphone was found. Plug one in, and start again.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

// Resolves to its sample rate and a way to close it. Throws an error that a person can act on.
export async function openMicrophone(onSamples, onLost) {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers give the microphone only to secure pages. Start the server with a certificate.");
  }
  // Made before any waiting, while the browser still counts the click as the reason.
  const context = new AudioContext();
  let media;
  const close = () => {
    media?.getTracks().forEach((track) => track.stop());
    context.close();
  };
  try {
    // The filters for calls cut out the very sounds that recognition needs.
    media = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: false, noiseSuppression: false } });
    await context.audioWorklet.addModule("samples.js");
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 };
    const node = new AudioWorkletNode(context, "samples", mono);
    node.port.onmessage = (event) => context.state === "running" && onSamples(event.data);
    context.createMediaStreamSource(media).connect(node);
    media.getAudioTracks()[0].onended = onLost;
    return { rate: context.sampleRate, close };
  } catch (error) {
    close();
    throw new Error(CAUSES[error.name] ?? `The microphone failed: ${error.message}`);
  }
}
