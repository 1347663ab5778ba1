(** One layer, run twice: with weights that are alike, on inputs that are close.

    Each lemma bounds the outputs' size and their distance at once. Lemmas 28, 29 and 30 are
    the cases of equal weights, of equal inputs, or of both. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Norms Blocks MatrixPairs.
Import ListNotations.
Open Scope R_scope.

Section Layers.
  Variables (n : nat) (B gap : R).
  Hypotheses (HB : 1 <= B) (Hgap : 0 <= gap).

  Let B_nonneg : 0 <= B.
  Proof. lra. Qed.

  (** * Affine maps *)

  (** X |-> W X + C, from [a] rows to [b]. *)
  Lemma matrix_and_bias_pair {a b W W' C C' X X' x delta} :
    alike B gap (entries b a W) (entries b a W') ->
    pair_le b n C C' (root b * root n * B) (root b * root n * gap) ->
    pair_le a n X X' x delta ->
    pair_le b n (fun i j => product a W X i j + C i j) (fun i j => product a W' X' i j + C' i j)
      (root b * B * (root a * x + root n))
      (root b * (B * root a * delta + gap * (root a * x + root n))).
  Proof.
    intros Weights Bias Input. apply (pair_of_weights B_nonneg Hgap) in Weights.
    apply (pair_weaken (pair_plus (pair_product Weights Input) Bias)); lra.
  Qed.

  Lemma embedding_pair T T' X X' x delta :
    tokens T = n -> tokens T' = n -> d_in T' = d_in T -> d_0 T' = d_0 T ->
    alike B gap (weights_EB T) (weights_EB T') -> pair_le (d_in T) n X X' x delta ->
    pair_le (d_0 T) n (embed T X) (embed T' X')
      (root (d_0 T) * B * (root (d_in T) * x + root n))
      (root (d_0 T) * (B * root (d_in T) * delta + gap * (root (d_in T) * x + root n))).
  Proof.
    unfold embed, weights_EB. intros -> -> -> -> Weights Input.
    apply Forall2_app_split in Weights as [Matrix Bias]; [| now rewrite !length_entries].
    now apply matrix_and_bias_pair; [| apply pair_of_weights |].
  Qed.

  Lemma affine_pair A A' X X' x delta : inputs A' = inputs A -> outputs A' = outputs A ->
    alike B gap (affine_weights A) (affine_weights A') -> pair_le (inputs A) n X X' x delta ->
    pair_le (outputs A) n (run_block (linear A) X) (run_block (linear A') X')
      (root (outputs A) * B * (root (inputs A) * x + root n))
      (root (outputs A) * (B * root (inputs A) * delta + gap * (root (inputs A) * x + root n))).
  Proof.
    destruct A as [a b W c], A' as [a' b' W' c']. simpl. intros -> -> Weights Input.
    apply Forall2_app_split in Weights as [Matrix Bias]; [| now rewrite !length_entries].
    apply (matrix_and_bias_pair (C := fun i _ => c i) (C' := fun i _ => c' i) Matrix); auto.
    apply pair_of_entries; auto. intros i j Hi _.
    apply (Forall2_map_same _ _ _ _ Bias), in_seq. simpl in *. lia.
  Qed.

  (** * Feedforward blocks *)

  (** One more hidden layer, of h^2 <= W neurons, multiplies both bounds by W B. *)
  Lemma one_more_layer h W L u v nu :
    0 <= u -> 0 <= v -> 0 <= nu -> 0 <= L -> 1 <= h * h <= W ->
    h * (h * B * u) + L * nu <= W * B * (u + L * nu) /\
    B * h * (h * (v + gap * u)) + gap * L * (h * (h * B * u) + L * nu)
    <= W * B * (v + gap * (L + 1) * (u + L * nu)).
  Proof.
    intros Hu Hv Hnu HL [H1 HW].
    assert (L * nu <= W * B * (L * nu)) by cofactor (W * B).
    pose proof (Rmult_le_compat_r (B * u) _ _ ltac:(nonnegative) HW).
    assert (Size : h * (h * B * u) + L * nu <= W * B * (u + L * nu)) by lra. split; auto.
    apply (Rmult_le_compat_l (gap * L)) in Size; [| nonnegative].
    pose proof (Rmult_le_compat_r (B * (v + gap * u)) _ _ ltac:(nonnegative) HW).
    assert (0 <= W * B * gap * L * nu) by nonnegative. lra.
  Qed.

  Lemma block_pair W b F : 1 <= W -> forall F' a X X' x delta,
    maps a b F -> maps a b F' -> widths F' = widths F -> INR (width F) <= W ->
    alike B gap (block_weights F) (block_weights F') -> pair_le a n X X' x delta ->
    let P := root b * (W * B) ^ length (hidden F) in
    let u := root a * x + INR (depth F) * root n in
    pair_le b n (run_block F X) (run_block F' X')
      (P * B * u) (P * (B * root a * delta + gap * INR (depth F) * u)).
  Proof.
    intros HW. induction F as [A | A F IH] using block_induction; intros F';
      destruct F' as [A' | A' F' _] using block_induction; try easy;
      intros a X X' x delta Maps Maps' Widths Width Weights Input.
    - (* One affine map. *)
      apply maps_linear in Maps as [<- <-], Maps' as [Ha Hb].
      apply (pair_weaken (affine_pair A A' X X' x delta Ha Hb Weights Input)); simpl; lra.
    - (* A first map and ReLU, and then a shorter block. Split the weights in the same way. *)
      apply maps_layer in Maps as [<- Maps], Maps' as [Ha Maps']. injection Widths as Hb Widths.
      unfold block_weights in Weights. simpl in Weights. rewrite <- !app_assoc in Weights.
      apply Forall2_app_split in Weights as [First Rest];
        [| now rewrite !length_affine_weights, Ha, Hb].
      rewrite width_layer in Width. rewrite Hb in Maps'.
      pose proof (le_INR _ _ (Nat.le_max_l (outputs A) (width F))) as Narrow.
      pose proof (le_INR _ _ (Nat.le_max_r (outputs A) (width F))) as Narrow'.
      (* Bound the hidden layer, and give that to the induction hypothesis. *)
      pose proof (pair_relu (affine_pair A A' X X' x delta Ha Hb First Input)) as Hidden.
      specialize (IH F' _ _ _ _ _ Maps Maps' Widths ltac:(lra) Rest Hidden).
      destruct (pair_nonneg Input) as [Hx Hdelta].
      (* The bounds that come back fit the formula for one more layer. *)
      destruct (one_more_layer (root (outputs A)) W (INR (depth F))
                  (root (inputs A) * x + root n) (B * root (inputs A) * delta) (root n))
        as [Size Gap]; try solve [nonnegative].
      { rewrite <- root_square. split; [apply from_one_ge_1 | apply Rmax_lub; lra]. }
      set (P := root b * (W * B) ^ length (hidden F)) in IH.
      assert (0 <= P) by (unfold P; nonnegative).
      apply (Rmult_le_compat_l (P * B)) in Size; [| nonnegative].
      apply (Rmult_le_compat_l P) in Gap; [| easy].
      rewrite depth_layer, S_INR.
      apply (pair_weaken IH); unfold P in *; cbn [layer hidden length pow]; lra.
  Qed.

  (** * Attention *)

  (** With m = d S, each of a head's four matrices has a norm of at most √m B. *)
  Lemma head_pair d S h h' X X' x delta :
    alike B gap (head_weights d S h) (head_weights d S h') -> pair_le d n X X' x delta ->
    let m := from_one d * from_one S in
    pair_le d n (run_head n d S h X) (run_head n d S h' X') (m * B ^ 2 * x * root n)
      (m * B * ((B * delta + gap * x) * (m * B ^ 2 * x ^ 2 + root n) + gap * x * root n)).
  Proof.
    intros Weights Input m.
    apply Forall2_app_split in Weights as [O Weights]; [| now rewrite !length_entries].
    apply Forall2_app_split in Weights as [V Weights]; [| now rewrite !length_entries].
    apply Forall2_app_split in Weights as [K Q]; [| now rewrite !length_entries].
    apply (pair_of_weights B_nonneg Hgap) in O, V, K, Q.
    pose proof (pair_product (pair_transpose (pair_product K Input)) (pair_product Q Input))
      as Scores.
    pose proof (pair_product O (pair_product (pair_product V Input) (pair_softmax Scores))) as Head.
    apply (pair_weaken Head); unfold m; rewrite !root_square; right; field.
  Qed.

  Lemma heads_pair d S X X' size change l : forall l', length l' = length l ->
    alike B gap (flat_map (head_weights d S) l) (flat_map (head_weights d S) l') ->
    (forall h h', alike B gap (head_weights d S h) (head_weights d S h') ->
       pair_le d n (run_head n d S h X) (run_head n d S h' X') size change) ->
    pair_le d n (fun i j => Sum_over l (fun h => run_head n d S h X i j))
                (fun i j => Sum_over l' (fun h => run_head n d S h X' i j))
                (INR (length l) * size) (INR (length l) * change).
  Proof.
    induction l as [| h l IH]; intros [| h' l'] Length Weights Each; try discriminate.
    - simpl. rewrite !Rmult_0_l. apply pair_refl. right. now apply frobenius_zero.
    - apply Forall2_app_split in Weights as [First Rest].
      + cbn [length]. rewrite S_INR.
        apply (pair_weaken (pair_plus (Each h h' First) (IH l' (eq_add_S _ _ Length) Rest Each)));
          lra.
      + unfold head_weights. now rewrite !app_length, !length_entries.
  Qed.

  Lemma attention_pair A A' X X' x delta :
    rows A' = rows A -> head_size A' = head_size A -> length (heads A') = length (heads A) ->
    alike B gap (attention_weights A) (attention_weights A') -> pair_le (rows A) n X X' x delta ->
    let m := from_one (rows A) * from_one (head_size A) in
    let H := from_one (length (heads A)) in
    pair_le (rows A) n (run_attention n A X) (run_attention n A' X')
      (x + H * (m * B ^ 2 * x * root n))
      (delta + H * (m * B * ((B * delta + gap * x) * (m * B ^ 2 * x ^ 2 + root n)
                             + gap * x * root n))).
  Proof.
    unfold run_attention, attention_weights. intros -> -> Length Weights Input.
    pose proof (heads_pair _ _ X X' _ _ _ _ Length Weights
                  (fun h h' Alike => head_pair _ _ h h' X X' x delta Alike Input)) as Heads.
    destruct (pair_nonneg Input) as [Hx Hdelta].
    apply (pair_weaken (pair_plus Input Heads)); apply Rplus_le_compat_l;
      (apply Rmult_le_compat_r; [nonnegative | apply from_one_ge]).
  Qed.
End Layers.
