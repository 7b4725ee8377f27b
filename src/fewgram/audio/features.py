"""Log mel spectra and cepstra, a frame every 10 ms."""

import numpy as np
from scipy.fft import dct

from fewgram.arrays import Floats
from fewgram.errors import require_extra

FRAME_SECONDS = 0.01
BANDS = 40
CEPSTRA = 13

_BLOCK_SAMPLES = 1 << 18


def log_mel(samples: Floats, sample_rate: int) -> Floats:
    """Frames by bands. Frame t is centred on the t-th 10 ms of the recording."""
    require_extra("speech", "kaldi_native_fbank")
    import kaldi_native_fbank as kaldi

    options = kaldi.FbankOptions()
    options.frame_opts.samp_freq = sample_rate
    options.frame_opts.dither = 0
    options.frame_opts.snip_edges = False
    options.mel_opts.num_bins = BANDS
    bank = kaldi.OnlineFbank(options)
    for first in range(0, len(samples), _BLOCK_SAMPLES):
        # Kaldi's floor on the energy suits 16-bit sample values. It reads a list faster than an array.
        bank.accept_waveform(sample_rate, (samples[first : first + _BLOCK_SAMPLES] * 32768).tolist())
    bank.input_finished()
    frames = [bank.get_frame(frame) for frame in range(bank.num_frames_ready)]
    return np.array(frames, np.float32).reshape(-1, BANDS)


def cepstra(spectra: Floats) -> Floats:
    """Mel cepstra with their first and second differences, for at least one frame of `log_mel`."""
    import kaldi_native_fbank as kaldi

    with_differences: Floats = kaldi.compute_deltas(
        kaldi.DeltaOptions(), dct(spectra, norm="ortho")[:, :CEPSTRA]
    )
    return with_differences
