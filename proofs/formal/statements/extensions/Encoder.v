(** The Transformer that people use imitates that of equation (1).

    An encoder here is a linear map with positions, then PyTorch's nn.TransformerEncoder with
    norm_first=True, one head, ReLU and no dropout, and then a linear map. The biases of its
    attention are 0, and left out. The number eta under LayerNorm's root is given, not chosen. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model.
Open Scope R_scope.

(** * The architecture, for tokens of w coordinates *)

Record layer_norm := LayerNorm { gain : vec; shift : vec }.

(** gain (x - mean) / sqrt(variance + eta) + shift, on each token alone. *)
Definition run_norm (w : nat) (eta : R) (N : layer_norm) (X : mat) : mat :=
  fun i j =>
    let mean := Sum w (fun k => X k j) / INR w in
    let variance := Sum w (fun k => (X k j - mean) ^ 2) / INR w in
    gain N i * (X i j - mean) / sqrt (variance + eta) + shift N i.

(** W_O W_V X softmax((W_K X)^T W_Q X / sqrt w), for n tokens. All four matrices are w × w. *)
Definition scaled_attention (n w : nat) (h : attention_head) (X : mat) : mat :=
  let scores l j :=
    product w (transpose (product w (W_K h) X)) (product w (W_Q h) X) l j / sqrt (INR w) in
  product w (W_O h) (product n (product w (W_V h) X) (softmax n scores)).

(** W_2 ReLU(W_1 x + b_1) + b_2 on each token, with f neurons. *)
Record feedforward := Feedforward { W_1 : mat; b_1 : vec; W_2 : mat; b_2 : vec }.

Definition run_feedforward (w f : nat) (F : feedforward) (X : mat) : mat :=
  fun i j => times f (W_2 F) (relu (fun k => product w (W_1 F) X k j + b_1 F k)) i + b_2 F i.

Record encoder_layer := EncoderLayer {
  norm_1 : layer_norm; self_attention : attention_head;
  norm_2 : layer_norm; feed : feedforward }.

(** Both halves read the normalised stream, and add their result to the stream itself. *)
Definition run_encoder_layer (n w f : nat) (eta : R) (X : mat) (l : encoder_layer) : mat :=
  let Y i j := X i j + scaled_attention n w (self_attention l) (run_norm w eta (norm_1 l) X) i j in
  fun i j => Y i j + run_feedforward w f (feed l) (run_norm w eta (norm_2 l) Y) i j.

(** W_in is d_model × d, the positions are d_model × n, and W_out is d × d_model. *)
Record encoder := Encoder {
  d_model : nat; d_feedforward : nat;
  W_in : mat; position_table : mat; encoder_layers : list encoder_layer; W_out : mat }.

Definition run_encoder (d n : nat) (eta : R) (E : encoder) (X : mat) : mat :=
  product (d_model E) (W_out E)
    (fold_left (run_encoder_layer n (d_model E) (d_feedforward E) eta) (encoder_layers E)
               (fun i j => product d (W_in E) X i j + position_table E i j)).

(** * The theorems *)

(** Every entry of E(X) is within eps of that of f(X), on the whole closed cube. *)
Definition encoder_within (d n : nat) (eta : R) (E : encoder) (f : mat -> mat) (eps : R) : Prop :=
  forall X, in_cube d n X ->
  forall p q, (p < d)%nat -> (q < n)%nat -> Rabs (run_encoder d n eta E X p q - f X p q) <= eps.

(** Encoders of one size come within every eps of a network of equation (1). *)
Definition encoder_imitation : Prop :=
  forall d n eta T, 0 < eta -> well_formed d n T ->
  exists sizes, forall eps, 0 < eps -> exists E,
    (d_model E, d_feedforward E, length (encoder_layers E)) = sizes /\
    encoder_within d n eta E (run T) eps.

(** So encoders reach the accuracy of Theorem 2. Its bounds on the sizes are not claimed. *)
Definition encoder_accuracy : Prop :=
  forall d n s lambda M eta f eps, (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  0 < eta -> holder_ball d n s lambda M f -> 0 < eps < 1 ->
  exists E, encoder_within d n eta E f eps.
