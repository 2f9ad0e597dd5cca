//! Compressed audio, through Symphonia.

use symphonia::core::codecs::audio::well_known::{CODEC_ID_FLAC, CODEC_ID_MP3};
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::units::Timestamp;

use super::{Input, damaged};
use crate::{Error, Result};

/// A source of blocks.
pub(super) struct Coded {
    container: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    pub rate: u32,
    pub channels: usize,
    /// The samples of each channel that are still due, where the format states an exact number.
    due: u64,
}

impl Coded {
    pub fn open(input: Input) -> Result<Self> {
        let stream = MediaSourceStream::new(input, Default::default());
        let container = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, Default::default(), Default::default())
            .map_err(explain)?;
        let track = container.default_track(TrackType::Audio).ok_or_else(unknown)?;
        let codec = track.codec_params.as_ref().and_then(|all| all.audio()).ok_or_else(unknown)?;
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(codec, &AudioDecoderOptions::default())
            .map_err(explain)?;
        let rate = codec.sample_rate.unwrap_or(0);
        let channels = codec.channels.as_ref().map_or(0, |channels| channels.count());
        let due = track.num_frames.filter(|_| codec.codec == CODEC_ID_FLAC).unwrap_or(0);
        Ok(Self { track: track.id, container, decoder, rate, channels, due })
    }

    /// Passes over up to this many frames at the start, and returns how many. Only FLAC's times are exact.
    pub fn skip(&mut self, frames: u64) -> Result<u64> {
        if frames == 0 || self.due == 0 {
            return Ok(0);
        }
        let ts = Timestamp::new(frames.min(self.due - 1) as i64);
        let reached =
            self.container.seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id: self.track });
        let reached = reached.map_err(damaged)?.actual_ts.get() as u64;
        self.decoder.reset();
        self.due = self.due.saturating_sub(reached);
        Ok(reached)
    }

    pub fn block(&mut self) -> Result<Option<Vec<f32>>> {
        let packet = loop {
            match self.container.next_packet().map_err(explain)? {
                Some(packet) if packet.track_id == self.track => break packet,
                Some(_) => {}
                None if self.due == 0 => return Ok(None),
                None => return Err(damaged(format!("{} samples are missing", self.due))),
            }
        };
        let is_mp3 = self.decoder.codec_params().codec == CODEC_ID_MP3;
        let mut samples = Vec::new();
        match self.decoder.decode(&packet) {
            Ok(block)
                if (block.spec().rate(), block.num_planes()) == (self.rate, self.channels) =>
            {
                block.copy_to_vec_interleaved(&mut samples);
                self.due = self.due.saturating_sub(block.frames() as u64);
            }
            Ok(_) => return Err(explain(Fault::ResetRequired)),
            // An MP3 that was cut from a longer one starts with frames that refer to lost ones.
            // Silence in their place keeps the times right.
            Err(Fault::DecodeError(_)) if is_mp3 => {
                samples.resize(packet.dur.get() as usize * self.channels, 0.0);
            }
            Err(fault) => return Err(explain(fault)),
        }
        Ok(Some(samples))
    }
}

fn explain(fault: Fault) -> Error {
    match fault {
        Fault::Unsupported(_) => unknown(),
        Fault::ResetRequired => {
            Error::new("it is several recordings joined together; export it again as one")
        }
        fault => damaged(fault),
    }
}

fn unknown() -> Error {
    Error::new(
        "it is not audio of a kind that can be read (WAV, FLAC, MP3, Ogg Vorbis, AIFF or NIST \
         SPHERE); convert it, for example with `ffmpeg -i FILE out.wav`",
    )
}
