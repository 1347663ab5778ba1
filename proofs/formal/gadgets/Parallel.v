(** What attention layers and Transformers compute when they stand side by side. *)

From Coq Require Import Reals List Lra Lia FunctionalExtensionality.
From Lemmaformer Require Import Model Sums Blocks Stacking Attending.
From Lemmaformer Require Export Lemma03.
Import ListNotations.
Open Scope R_scope.

(** * Blocks *)

Lemma run_beside a b a' b' B B' Z X Y : maps a b B -> maps a' b' B' -> depth B = depth B' ->
  stacked a a' Z X Y -> stacked b b' (run_block (beside B B') Z) (run_block B X) (run_block B' Y).
Proof.
  intros H H' E [HX HY]. split; intros i j Hi; rewrite !run_block_eval, (eval_beside a b) by easy.
  - rewrite append_left, (eval_ext a b B _ (column X j)); trivial. intros k. apply HX.
  - rewrite append_right, (eval_ext a' b' B' _ (column Y j)); trivial. intros k. apply HY.
Qed.

(** * Attention *)

Lemma Sum_placed M start m u x : (start + m <= M)%nat ->
  Sum M (fun l => placed start m u l * x l) = Sum m (fun l => u l * x (start + l)%nat).
Proof.
  intros H. replace M with (start + (m + (M - start - m)))%nat by lia.
  rewrite !Sum_split, (Sum_zero start), (Sum_zero (M - start - m)), Rplus_0_l, Rplus_0_r.
  - apply Sum_ext. intros. unfold placed. index_cases. do 2 f_equal. lia.
  - intros. unfold placed. index_cases. ring.
  - intros. unfold placed. index_cases. ring.
Qed.

Lemma Sum_drop_zeros k K a :
  (k <= K)%nat -> (forall s, (k <= s)%nat -> a s = 0) -> Sum K a = Sum k a.
Proof. intros Hk H. induction Hk; [easy|]. simpl. rewrite IHHk, H by easy. ring. Qed.

Section Extended.
  Variables (n start M K : nat) (A : attention) (Z X : mat).
  Let m := rows A.
  Let k := head_size A.
  Hypotheses (rows_fit : (start + m <= M)%nat) (head_fits : (k <= K)%nat).
  Hypothesis own_rows : forall i j, (i < m)%nat -> Z (start + i)%nat j = X i j.

  (** An extended head finds the values, keys and queries that it found before, above zeros. *)
  Lemma product_widened V s j :
    product M (widened start m k V) Z s j = if (s <? k)%nat then product m V X s j else 0.
  Proof.
    unfold product, widened. destruct (s <? k)%nat; [|apply Sum_zeros].
    rewrite Sum_placed by easy. apply Sum_ext. intros. now rewrite own_rows.
  Qed.

  Lemma scores_widened V Q :
    product K (transpose (product M (widened start m k V) Z)) (product M (widened start m k Q) Z) =
    product k (transpose (product m V X)) (product m Q X).
  Proof.
    extensionality i. extensionality j. etransitivity; [apply (Sum_drop_zeros k) | apply Sum_ext].
    all: trivial; intros s Hs; unfold transpose; rewrite !product_widened; index_cases; ring.
  Qed.

  (** So it adds what it added before, to its own rows alone. *)
  Lemma run_extended h i j :
    run_head n M K (extended start A h) Z i j = placed start m (column (run_head n m k h X) j) i.
  Proof.
    unfold run_head. cbn [extended W_O W_V W_K W_Q]. fold m k. rewrite scores_widened.
    set (P := softmax _ _). unfold product at 1. rewrite (Sum_drop_zeros k); trivial.
    2: { intros s Hs. unfold transpose, widened at 1. index_cases. ring. }
    rewrite (Sum_ext _ _ (fun s => placed start m (column (W_O h) s) i *
                                   product n (product m (W_V h) X) P s j)).
    - unfold placed. index_cases; (apply Sum_zeros || reflexivity).
    - intros s Hs. f_equal; [unfold transpose, widened; now index_cases|].
      apply Sum_ext. intros. rewrite product_widened. now index_cases.
  Qed.

  Lemma run_extended_heads i j :
    Sum_over (map (extended start A) (heads A)) (fun h => run_head n M K h Z i j) =
    placed start m (fun l => Sum_over (heads A) (fun h => run_head n m k h X l j)) i.
  Proof.
    rewrite Sum_over_map, (Sum_over_ext _ _ _ (fun h _ => run_extended h i j)).
    unfold placed. index_cases; trivial; rewrite Sum_over_const; ring.
  Qed.
End Extended.

Lemma run_beside_attention n A A' Z X Y : stacked (rows A) (rows A') Z X Y ->
  stacked (rows A) (rows A')
    (run_attention n (beside_attention A A') Z) (run_attention n A X) (run_attention n A' Y).
Proof.
  intros [HX HY]. split; intros i j Hi; unfold run_attention.
  all: cbn [beside_attention heads rows head_size].
  all: rewrite Sum_over_app, (run_extended_heads n 0 _ _ A Z X), (run_extended_heads n _ _ _ A' Z Y)
         by (trivial; lia).
  all: unfold placed; index_cases.
  - rewrite HX, Nat.sub_0_r by easy. ring.
  - rewrite HY, Nat.add_comm, Nat.add_sub by easy. ring.
Qed.

Lemma widened_le start m k V c s l :
  0 <= c -> mat_le k m V c -> Rabs (widened start m k V s l) <= c.
Proof. intros Hc H. unfold widened, placed. index_cases; rewrite ?Rabs_R0; auto. Qed.

Lemma extended_le start M K A c : 0 <= c -> attention_le A c ->
  Forall (head_le M K c) (map (extended start A) (heads A)).
Proof.
  intros Hc H%attention_le_heads. apply Forall_map. revert H. apply Forall_impl.
  intros h (HO & HV & HK & HQ). repeat split; intros i j _ _; apply widened_le; trivial.
  intros s l Hs Hl. now apply HO.
Qed.

Lemma beside_attention_le A A' c :
  0 <= c -> attention_le A c -> attention_le A' c -> attention_le (beside_attention A A') c.
Proof. intros Hc H H'. apply attention_le_heads, Forall_app. auto using extended_le. Qed.

Lemma heads_beside A A' :
  length (heads (beside_attention A A')) = (length (heads A) + length (heads A'))%nat.
Proof. simpl. now rewrite app_length, !map_length. Qed.
