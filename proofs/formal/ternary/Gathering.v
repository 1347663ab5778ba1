(** The Transformer around the last block. All its own weights are -1, 0 or 1.

    A token has D = d n empty rows, D slots and n marks. It writes its own column of X into the
    slots, and a ReLU clears the other slots. One head with equal scores puts the mean of the
    slots, which is X / n, into the empty rows. The first q marks of token q are 1. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Theorems Minimax Sums Blocks Attending Taylor.
From Lemmaformer Require Import Architectures TernaryLayers.
Import ListNotations.
Open Scope R_scope.

Section Gathering.
  Variables (d n : nat).
  Let D := (d * n)%nat.
  Definition token_rows : nat := (D + (D + n))%nat.
  Let m := token_rows.

  Definition slot_weights : mat :=
    fun i l => append D zeros (append D (fun k => eye (k / n)%nat l) zeros) i.
  Definition slot_biases : mat :=
    fun i q => append D zeros
                 (append D (fun k => if (k mod n =? q)%nat then 0 else - (1)) (triangle q)) i.

  Definition clearing : block := Block [identity_map m] (identity_map m).
  Definition averaging : attention :=
    Attention m D [Head eye (fun k => eye (D + k)%nat) zero_matrix zero_matrix].

  Definition around (B : block) : transformer :=
    Transformer n d m slot_weights slot_biases clearing [(averaging, B)].

  (** * What the last block reads *)

  Let cleared (X : mat) : mat := run_block clearing (embed (around clearing) X).
  Definition gathered_token (X : mat) (q : nat) : vec :=
    column (run_attention n averaging (cleared X)) q.

  Lemma run_around B X p q : run (around B) X p q = eval B (gathered_token X q) p.
  Proof. reflexivity. Qed.

  Let cleared_entry X i q : (i < m)%nat ->
    cleared X i q = Rmax (Sum d (fun l => slot_weights i l * X l q) + slot_biases i q) 0.
  Proof.
    intros Hi. unfold cleared, run_block. cbn [clearing final hidden run_hidden].
    rewrite run_identity_map by easy. unfold relu. now rewrite run_identity_map.
  Qed.

  Let attended X i q : gathered_token X q i =
    cleared X i q + Sum D (fun k => eye i k * (Sum n (cleared X (D + k)%nat) / INR n)).
  Proof.
    unfold gathered_token, column, run_attention. cbn [averaging heads rows head_size Sum_over].
    rewrite run_uniform_head, Rplus_0_r. f_equal. apply Sum_ext. intros k Hk. do 2 f_equal.
    apply Sum_ext. intros t _. apply (Sum_eye m _ (fun l => cleared X l t)).
    unfold m, token_rows. lia.
  Qed.

  Lemma gathered_mean X q k : in_cube d n X -> (k < D)%nat ->
    gathered_token X q k = flat n X k / INR n.
  Proof.
    intros HX Hk. destruct (flat_range d n k Hk) as [Row Token].
    rewrite attended, Sum_eye, cleared_entry by (unfold m, token_rows; lia).
    rewrite Sum_zero by (intros; unfold slot_weights; rewrite append_left by easy; apply Rmult_0_l).
    unfold slot_biases. rewrite append_left, Rmax_right, Rplus_0_l by (easy || unfold zeros; lra).
    f_equal. unfold flat. rewrite <- (Sum_eye n (k mod n) (X (k / n)%nat)) by easy.
    apply Sum_ext. intros t Ht. rewrite cleared_entry by (unfold m, token_rows; lia).
    rewrite (Sum_ext _ _ (fun l => eye (k / n)%nat l * X l t)), Sum_eye
      by (easy || intros; unfold slot_weights; now rewrite append_right, append_left).
    unfold slot_biases, eye. rewrite append_right, append_left by easy.
    pose proof (HX _ t Row Ht). index_cases; [rewrite Rmax_left | rewrite Rmax_right]; lra.
  Qed.

  Lemma gathered_marks X q : (q < n)%nat ->
    Sum n (fun j => gathered_token X q (D + (D + j))%nat) = INR q.
  Proof.
    intros Hq. rewrite <- (Rmult_1_r (INR q)), <- Sum_const, <- (Sum_triangle n q) by lia.
    apply Sum_ext. intros j Hj. rewrite attended, cleared_entry by (unfold m, token_rows; lia).
    rewrite (Sum_zero D) by (intros; unfold eye; index_cases; ring).
    rewrite Sum_zero by (intros; unfold slot_weights; rewrite !append_right; apply Rmult_0_l).
    unfold slot_biases, triangle. rewrite !append_right. index_cases; rewrite Rmax_left; lra.
  Qed.

  (** * Its sizes *)

  Definition fixed_count : nat := (m * d + m * n + 2 * (m * S m) + 4 * (m * D))%nat.

  Theorem around_ternary B L S : maps m d B -> Forall trit (block_weights B) ->
    INR (2 + depth B) <= L -> INR (fixed_count + length (block_weights B)) <= S ->
    ternary d n L S (around B).
  Proof.
    intros [Fits Outputs] Trits Deep Many.
    assert (Weights : weights (around B) =
      (entries m d slot_weights ++ entries m n slot_biases)
      ++ (((affine_weights (identity_map m) ++ []) ++ affine_weights (identity_map m))
          ++ block_weights B ++ [])
      ++ attention_weights averaging ++ []) by reflexivity.
    split; [now repeat split|]. split; [now do 2 eexists|]. split; [|split].
    - change (total_depth _) with (2 + (depth B + 0))%nat. now rewrite Nat.add_0_r.
    - eapply Rle_trans; [apply le_INR | exact Many]. rewrite Weights, !app_length.
      rewrite !length_entries, length_affine_weights, length_attention_weights.
      unfold fixed_count. cbn [averaging heads rows head_size identity_map inputs outputs length].
      lia.
    - apply (Forall_forall trit). rewrite Weights.
      assert (Forall trit (affine_weights (identity_map m)))
        by (apply trit_affine; [exact trit_eye | intros; apply trit_0]).
      unfold attention_weights. cbn [averaging heads flat_map]. unfold head_weights.
      cbn [W_O W_V W_K W_Q]. rewrite !Forall_app. repeat split; trivial; apply trit_entries.
      all: intros i j; unfold slot_weights, slot_biases, zero_matrix, append, zeros; auto with trit.
  Qed.
End Gathering.
